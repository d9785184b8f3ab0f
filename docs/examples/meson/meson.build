project('train_crf', 'c')

crf = custom_target(
  input: '../crf/crf.mlir',
  output: ['libcrf.a', 'crf.h'],
  depfile: 'crf.d',
  command: [find_program('kiln'), 'compile', '@INPUT@', '-o', '@OUTPUT0@', '--depfile', '@DEPFILE@'],
)
crf_dep = declare_dependency(
  link_with: crf[0],
  sources: crf[1],
  dependencies: meson.get_compiler('c').find_library('m'),
)

executable('train', '../crf/main.c', dependencies: crf_dep)
