cases:
  - bash: git push --force
    expect: { decision: deny, reason: Not allowed }
  - bash: git status
    expect: none
  - write: src/api/.env
    expect: deny
  - name: the `if` leaves out other folders
    write: docs/.env
    expect: { decision: none, fired: false }
  - name: a timeout ends the hook
    event: Stop
    expect: { failed: true }
