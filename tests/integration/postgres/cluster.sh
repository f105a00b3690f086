# shellcheck shell=bash
# For scripts to source: a throw-away PostgreSQL on a Unix socket, with a copy of the provider.
# PG_CONFIG names the server's pg_config. As root, the server runs as the user nobody.

pg_config=${PG_CONFIG:-pg_config}
pg_bin=$("$pg_config" --bindir)
work=$(mktemp -d)
as_owner=()
export PGHOST=$work PGUSER=lathe PGDATABASE=postgres PGPORT=5432

stop_cluster() {
  [[ ! -f $work/data/postmaster.pid ]] ||
    (cd "$work" && "${as_owner[@]}" "$pg_bin/pg_ctl" -s -D data -m immediate stop)
}
trap 'stop_cluster; rm -rf "$work"' EXIT

# start_cluster PROVIDER [SETTING...], where the provider is the path of lathe.so, or "llvmjit".
start_cluster() {
  local provider=$1
  if [[ -f $provider ]]; then
    cp "$provider" "$work/lathe.so"
    # The name is taken from PostgreSQL's own folder of libraries.
    provider=$(realpath --relative-to "$("$pg_config" --pkglibdir)" "$work")/lathe
  fi
  if ((EUID == 0)); then
    chown -R nobody "$work"
    as_owner=(runuser -u nobody --)
  fi
  (
    cd "$work" || exit
    [[ -d data ]] ||
      "${as_owner[@]}" "$pg_bin/initdb" -A trust -U lathe -E UTF8 --no-locale -N data >/dev/null
    printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$work'" "fsync = off" \
      "jit_provider = '$provider'" "${@:2}" >data/postgresql.auto.conf
    "${as_owner[@]}" "$pg_bin/pg_ctl" -s -D data -l log start
  )
}

sql() { "$pg_bin/psql" -XAtq "$@"; }
