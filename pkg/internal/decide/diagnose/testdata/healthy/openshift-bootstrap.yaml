# The bootstrap node left its Lease, and the scheduler leads in its own namespace.
# want: info abandoned-lock kube-system/kube-scheduler
# says: leads in namespace openshift-kube-scheduler
# quiet: no-leader
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-scheduler, creationTimestamp: "2026-03-10T06:45:00Z"}
spec:
  holderIdentity: bootstrap_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-10T06:45:00.000000Z"
  renewTime: "2026-03-10T07:00:00.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: openshift-kube-scheduler, name: kube-scheduler, creationTimestamp: "2026-03-10T06:58:00Z"}
spec:
  holderIdentity: master-1_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 137
  acquireTime: "2026-03-10T06:58:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
