# yaml-language-server: $schema=../../schema/predictions.schema.json
# hookwhy check samples/predictions/refuted.yaml --home samples/codebuddy
predictions:
  - claim: The idle notice comes 60 s after the last history write
    whenever: { kind: history.completed }
    unless:
      - { kind: history.completed, within: 60s }
      - { kind: process.exited, within: 60s }
    expect: { kind: hook.spawned, hook: chime.sh, after: 59s, within: 65s }
