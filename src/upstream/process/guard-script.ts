/**
 * POSIX sh. Reads "watch GROUP" and "forget GROUP" until its stdin closes, which the system does
 * however the host ends, and then stops whatever is still watched. A negative target is a group.
 */
export const GUARD_SCRIPT = `
# Sets $started. Fails where there is no /proc.
read_start() {
  read -r stat < "/proc/$1/stat" || return 1
  set -- \${stat##*) }
  started=\${20}
}

# Adds each process that carries one of the host's marks, as a group if it leads one.
add_strays() {
  [ -n "$HOST_STARTED" ] || return
  files=
  for dir in /proc/[0-9]*; do
    read_start "\${dir#/proc/}" && [ "$started" -ge "$HOST_STARTED" ] && files="$files $dir/environ"
  done
  for file in $(grep -lF "$MARK_VARIABLE=$MARK_PREFIX" $files /dev/null); do
    pid=\${file#/proc/}
    pid=\${pid%/environ}
    read_start "$pid" || continue
    set -- \${stat##*) }
    case "$targets" in *" -$3 "* | *" $pid "*) continue ;; esac
    if [ "$3" = "$pid" ]; then targets="$targets-$pid "; else targets="$targets$pid "; fi
  done
}

# A target that is gone is dropped at once, since its id may be reused.
send() {
  left=' '
  for target in $targets; do kill "-$1" "$target" && left="$left$target "; done
  targets=$left
}

wait_tenths() {
  tenths=$1
  while send 0; [ "$targets" != ' ' ] && [ "$tenths" -gt 0 ]; do
    sleep 0.1
    tenths=$((tenths - 1))
  done
}

targets=' '
while read -r verb group; do
  case $verb:$targets in
    watch:*) targets="$targets-$group " ;;
    forget:*" -$group "*) targets="\${targets%% -$group *} \${targets#* -$group }" ;;
  esac
done
[ "$targets" = ' ' ] && exit

wait_tenths 4
add_strays
send TERM
wait_tenths 20
add_strays
send KILL
`;
