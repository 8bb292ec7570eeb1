import { join } from 'node:path';

const installed = (host, path) => join(process.env.HOSTS_DIR, host, 'node_modules', path);

/** How to run each host headless against the model at `url`, and its words for a shell call and the events around it. */
export const HOSTS = {
  'claude-code': {
    version: '2.1.358',
    program: 'claude',
    mcp: (tool, args) => [{ name: `mcp__hookwhy__${tool}`, args }],
    command: [installed('claude', '.bin/claude'), '--allowedTools', 'Bash,mcp__hookwhy', '-p'],
    resume: ['--continue'],
    settings: '.claude/settings.json',
    events: ['PreToolUse', 'PostToolUse'],
    shell: (command) => ({ name: 'Bash', args: { command } }),
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'none',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    }),
    files: () => ({}),
  },
  'gemini-cli': {
    version: '0.72.0',
    program: 'gemini',
    mcp: (tool, args) => [{ name: `mcp_hookwhy_${tool}`, args }],
    command: [installed('gemini', '.bin/gemini'), '--yolo', '-m', 'gemini-2.5-flash', '-p'],
    resume: ['--resume', 'latest'],
    settings: '.gemini/settings.json',
    events: ['BeforeTool', 'AfterTool'],
    shell: (command) => ({ name: 'run_shell_command', args: { command } }),
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'none' }),
    files: (url, project) => ({
      '.gemini/settings.json': {
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
      },
      '.gemini/trustedFolders.json': { [project]: 'TRUST_FOLDER' },
    }),
  },
  codex: {
    version: '0.177.3',
    program: 'codex',
    mcp: (name, args) => [{ namespace: 'mcp__hookwhy', name, args }],
    command: [installed('codex', '.bin/codex'), 'exec', '--skip-git-repo-check', '--dangerously-bypass-hook-trust'],
    settings: '.codex/hooks.json',
    events: ['PreToolUse', 'PostToolUse'],
    shell: (cmd) => ({ name: 'exec_command', args: { cmd } }),
    env: () => ({}),
    files: (url, project) => ({
      '.codex/config.toml': `model = "gpt-5.5"
model_provider = "scripted"
sandbox_mode = "danger-full-access"
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", wire_api = "responses" }
projects."${project}".trust_level = "trusted"
`,
    }),
  },
  codebuddy: {
    version: '2.117.0',
    program: 'codebuddy',
    // This package lacks the bundle that the launcher would pick for a subcommand.
    setUp: ['node', installed('codebuddy', '@tencent-ai/agent-sdk/cli/dist/codebuddy-headless.js')],
    // This host keeps MCP tools from the model until it looks them up.
    mcp: (tool, params) => [
      { name: 'WaitForMcpServers', args: {} },
      { name: 'ToolSearch', args: { tool_names: [`mcp__hookwhy__${tool}`] } },
      { name: 'DeferExecuteTool', args: { toolName: `mcp__hookwhy__${tool}`, params } },
    ],
    command: [
      'node',
      installed('codebuddy', '@tencent-ai/agent-sdk/cli/bin/codebuddy'),
      '--model',
      'scripted',
      '-y',
      '-p',
    ],
    resume: ['--continue'],
    settings: '.codebuddy/settings.json',
    events: ['PreToolUse', 'PostToolUse'],
    shell: (command) => ({ name: 'Bash', args: { command } }),
    env: (url) => ({
      CODEBUDDY_API_KEY: 'none',
      CODEBUDDY_BASE_URL: `${url}/v1`,
      CODEBUDDY_REMOTE_CONFIG_DISABLED: '1',
      CODEBUDDY_SKIP_BUILTIN_MARKETPLACE: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_GALILEO: '1',
    }),
    files: (url) => ({
      '.codebuddy/models.json': {
        models: [
          {
            id: 'scripted',
            name: 'scripted',
            apiKey: 'none',
            url: `${url}/v1/chat/completions`,
            supportsToolCall: true,
          },
        ],
      },
    }),
  },
};
