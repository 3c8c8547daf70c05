# shellcheck shell=bash
# Only builtins, since MSYS2's bash cannot fork under Wine.
read -r event
case $event in
*'git push --force'* | *'.env"'*) echo "Not allowed here." >&2 && exit 2 ;;
esac
