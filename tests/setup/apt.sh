# shellcheck shell=bash
# Debian packages, for the scripts that source this file.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# apt_install PACKAGE...   Install those that are absent, or list them and fail.
apt_install() {
  local package absent=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || absent+=("$package")
  done
  ((${#absent[@]})) || return 0
  if command -v apt-get >/dev/null; then
    echo "Installing with apt: ${absent[*]}"
    as_root apt-get update -qq &&
      as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${absent[@]}" \
        >/dev/null && return
  fi
  echo "Could not install these Debian packages: ${absent[*]}" >&2
  return 1
}
