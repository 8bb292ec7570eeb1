// The files that are made from the product itself. `npm run generate` writes them, and a test keeps them current.
import { predictionJsonSchema } from '../dist/analysis/predictions/schema.js';
import { renderReport, report } from '../dist/index.js';

export async function generatedFiles() {
  const picture = await renderReport(await report({ home: 'samples/codebuddy', tz: 'UTC' }), { format: 'svg' });
  return {
    'schema/predictions.schema.json': `${JSON.stringify(predictionJsonSchema(), null, 2)}\n`,
    'docs/images/swimlane.svg': picture.replaceAll('\\', '/'),
  };
}
