# Another driver was removed. Each sidecar of the one that is left holds its own lock.
# want: info abandoned-lock storage/external-attacher-leader-tape-example-com
# want: info abandoned-lock storage/tape-example-com
# quiet: no-leader
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: storage, name: external-attacher-leader-tape-example-com, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: tape-controller-7c9d4f5b8-t6vhd
  leaseDurationSeconds: 15
  acquireTime: "2026-02-28T12:00:00.000000Z"
  renewTime: "2026-03-01T12:00:00.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: storage, name: tape-example-com, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: "1772000000000-81-tape-example-com"
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-09T12:00:00.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: storage, name: disk-example-com, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: disk-controller-6d5f8b9c7-x2k7q
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:59:59.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: storage, name: external-attacher-leader-disk-example-com, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: disk-controller-6d5f8b9c7-x2k7q
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:59:59.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: storage
  name: disk-controller-6d5f8b9c7-x2k7q
  uid: uid-disk-controller-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: disk-controller-6d5f8b9c7, controller: true}]
spec:
  nodeName: node-1
  containers:
  - {name: csi-provisioner, image: "csi-provisioner:v1", args: ["--leader-election"]}
  - {name: csi-attacher, image: "csi-attacher:v1", args: ["--leader-election"]}
  - {name: driver, image: "driver:v1"}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
