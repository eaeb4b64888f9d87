# A removed k0s controller has left its heartbeat.
# quiet: abandoned-lock
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-node-lease, name: k0s-ctrl-old, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: b022f852858aa171
  leaseDurationSeconds: 60
  acquireTime: "2026-02-28T12:00:00.000000Z"
  renewTime: "2026-03-01T12:00:00.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-node-lease, name: k0s-endpoint-reconciler, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: be23f216165c098b
  leaseDurationSeconds: 60
  acquireTime: "2026-03-09T11:59:59.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
