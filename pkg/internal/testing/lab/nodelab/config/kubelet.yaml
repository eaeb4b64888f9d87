apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: {{.IP}}
healthzPort: 0
containerRuntimeEndpoint: unix://{{.Dir}}/containerd.sock
staticPodPath: {{.Dir}}/manifests
volumePluginDir: {{.Dir}}/volumes
resolvConf: ""
# Only the lab's own network reaches the kubelet.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
# A sign of life every 4s, to suit NodeGracePeriod.
nodeLeaseDurationSeconds: 16
# It has no right to the machine's cgroups, sysctls and packet filter,
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
makeIPTablesUtilChains: false
# and must not mind how full the machine is.
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
# This stays on, so that a pod which fills its emptyDir is evicted.
localStorageCapacityIsolation: true
volumeStatsAggPeriod: 2s
