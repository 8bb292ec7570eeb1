import { GATES } from '../../model/gates.js';
import type { HostRules } from '../rule.js';

/** MCP has no hooks, and so no gates. What happens to its calls is judged in `gap.ts`. */
export const mcpRules: HostRules = {
  id: 'mcp',
  name: 'a frame log',
  verifiedOn: [],
  events: [],
  rules: [],
  captureAdvice: '',
  components: Object.fromEntries(GATES.map((gate) => [gate, 'MCP client'])) as HostRules['components'],
  blindSpots: ['calls to servers that were not tapped', 'what a server did with a call'],
  matches: () => false,
};
