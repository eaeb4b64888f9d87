# Of several locks that may have replaced the scheduler's, the first by name is shown.
# want: info abandoned-lock kube-system/kube-scheduler
# says: first_5f0c2a9e
# quiet: no-leader
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-scheduler, creationTimestamp: "2026-03-01T06:45:00Z"}
spec: {holderIdentity: bootstrap_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f, leaseDurationSeconds: 15, acquireTime: "2026-03-01T06:45:00.000000Z", renewTime: "2026-03-01T07:00:00.000000Z", leaseTransitions: 1}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: scheduling, name: c-kube-scheduler, creationTimestamp: "2026-03-01T06:45:00Z"}
spec: {holderIdentity: third_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f, leaseDurationSeconds: 15, acquireTime: "2026-03-01T06:45:00.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 1}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: scheduling, name: b-kube-scheduler, creationTimestamp: "2026-03-01T06:45:00Z"}
spec: {holderIdentity: second_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f, leaseDurationSeconds: 15, acquireTime: "2026-03-01T06:45:00.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 1}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: scheduling, name: a-kube-scheduler, creationTimestamp: "2026-03-01T06:45:00Z"}
spec: {holderIdentity: first_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f, leaseDurationSeconds: 15, acquireTime: "2026-03-01T06:45:00.000000Z", renewTime: "2026-03-10T11:59:59.000000Z", leaseTransitions: 1}
