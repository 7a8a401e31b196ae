install_data('completion.bash',
  rename: 'logctl',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions')

if meson.can_run_host_binaries()
  custom_target(output: 'logctl.1',
    command: [find_program('man_page.py'), logctl_exe],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1')
endif
