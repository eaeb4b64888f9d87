# The scheduler has stopped. A second one, which has long run beside it, does not do its work.
# want: error no-leader kube-system/kube-scheduler
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-scheduler, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: ip-10-0-1-5_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:00:00.000000Z"
  renewTime: "2026-03-10T11:00:00.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: batch, name: kube-scheduler, creationTimestamp: "2026-02-18T12:00:00Z"}
spec:
  holderIdentity: gang-6d5f8b9c7-x2k7q_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:59:59.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
