# Fill in the first three for OSS-Fuzz. ClusterFuzzLite needs none of them.
homepage: ""
main_repo: ""
primary_contact: ""
language: c
base_os_version: ubuntu-24-04
fuzzing_engines:
  - libfuzzer
sanitizers:
  - address
