# The controller manager has stopped, while other containers of its pod renew their locks.
# want: error no-leader kube-system/kube-controller-manager
# says: --container=kube-controller-manager
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-controller-manager, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: master-0_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:45:00.000000Z"
  renewTime: "2026-03-10T11:45:00.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: openshift-kube-controller-manager, name: cluster-policy-controller-lock, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: master-0_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:59:59.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: openshift-kube-controller-manager, name: cert-recovery-controller-lock, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: master-0_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:59:59.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: openshift-kube-controller-manager
  name: kube-controller-manager-master-0
  uid: uid-kube-controller-manager-master-0
  creationTimestamp: "2026-03-07T12:00:00Z"
  ownerReferences: [{kind: Node, name: master-0, controller: true}]
spec:
  nodeName: master-0
  hostNetwork: true
  containers:
  - {name: cluster-policy-controller, image: "cluster-policy-controller:v1"}
  - {name: kube-controller-manager, image: "kube-controller-manager:v1"}
  - {name: recovery-controller, image: "recovery-controller:v1"}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
