# Meson puts its emulator before a test's own program only, so a cross file names it again as `runner`.
runner = meson.get_external_property('runner', [])

foreach name : run_command(find, 'cases/*.jsonl', check: true).stdout().split()
  test(
    fs.stem(name),
    python,
    args: [files('compare.py', fs.name(name)), '--', runner, replay.full_path()],
    depends: replay,
    suite: 'cases',
    timeout: 900,
  )
endforeach
