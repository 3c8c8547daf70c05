name: hookproof
description: Audits Claude Code hooks or an MCP server, or tests a guard, with a job summary and SARIF
branding: { icon: shield, color: green }

inputs:
  run:
    description: The command and then its flags, such as `test` or `check audits/notes.json`, without `-o`
    default: hooks --static
  version:
    description: The tag of the release to install. The default is the action's own version
  name:
    description: Tells this audit from others in code scanning
    default: hookproof
  sarif:
    description: Whether to upload to code scanning, which needs the permission `security-events`
    default: "false"
  working-directory:
    description: Where to run it
    default: .

outputs:
  reports:
    description: A folder with report.json, report.sarif and report.html. Empty if the audit could not start
    value: ${{ steps.audit.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Install hookproof
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"
      env:
        REPOSITORY: ${{ github.action_repository || github.repository }}
        VERSION: ${{ inputs.version }}
    - name: Audit
      id: audit
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/audit.sh"
      env:
        ARGUMENTS: ${{ inputs.run }}
    - if: ${{ !cancelled() && inputs.sarif == 'true' && steps.audit.outputs.reports }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.audit.outputs.reports }}/report.sarif
        category: ${{ inputs.name }}
