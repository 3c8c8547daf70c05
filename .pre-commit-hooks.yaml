- id: hookproof
  name: hookproof hooks --static
  description: Checks how the project's Claude Code hooks are wired, and runs none. It needs hookproof on PATH.
  entry: hookproof hooks --static
  language: system
  pass_filenames: false
  # A hook's script may lie anywhere, and deleting it breaks the hook too.
  always_run: true
