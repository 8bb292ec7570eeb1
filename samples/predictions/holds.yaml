# yaml-language-server: $schema=../../schema/predictions.schema.json
# hookwhy check samples/predictions/holds.yaml --home samples/codebuddy
predictions:
  - claim: Every turn end starts the notifier within a second
    whenever: { kind: turn.ended }
    expect: { kind: hook.spawned, hook: notify.sh, within: 1s }
  - claim: The notifier never times out
    never: { kind: hook.ended, hook: notify.sh, cause: timeout }
  - claim: Turn 4 lost its idle notice because the process ended
    verdict: { event: Notification, hook: chime.sh, turn: 4, is: not-fired, cause: process-exited }
