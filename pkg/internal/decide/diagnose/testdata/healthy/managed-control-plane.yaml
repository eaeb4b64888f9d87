# The holders have no pods here.
# want: info vacant-lock kube-system/cloud-controller-manager
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-controller-manager, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: ip-10-0-1-5.internal_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-scheduler, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: ip-10-0-2-9.internal_0b7e4d12-3c5a-4f68-8a9b-6c7d8e9f0a1b
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: cloud-controller-manager, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: ip-10-0-2-9.internal_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2025-12-10T12:00:00.000000Z"
  renewTime: "2025-12-10T12:00:00.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: kube-system
  name: kube-proxy-x2k7q
  uid: uid-kube-proxy-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  ownerReferences: [{kind: DaemonSet, name: kube-proxy, controller: true}]
spec: {nodeName: node-1, hostNetwork: true, containers: [{name: main, image: "kube-proxy:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-02-08T12:00:00Z"}]}
