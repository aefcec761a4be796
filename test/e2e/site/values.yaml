# As a DeltaFi user keeps it, with a setting that is not deltagate's.
deltafi:
  core_worker:
    enabled: false
  egress_sink:
    enabled: true
    drop_metadata: false
