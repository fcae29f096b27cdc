# Meson puts its emulator before a test's own program only, so a cross file names it again as `runner`.
runner = meson.get_external_property('runner', [])

foreach name : run_command(find, 'cases/*.jsonl', check: true).stdout().split()
  if wrong_float16_ties and fs.stem(name) == 'half'
    test('half', python, args: [files('../setup/skip.py'), 'the emulator rounds float16 ties wrongly'], suite: 'cases')
    continue
  endif
  test(
    fs.stem(name),
    python,
    args: [files('compare.py', fs.name(name)), '--', runner, replay.full_path()],
    depends: replay,
    suite: 'cases',
    timeout: 900,
  )
endforeach
