# The scheduler has stopped, while another container of its pod renews a lock.
# want: error no-leader openshift-kube-scheduler/kube-scheduler
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: openshift-kube-scheduler, name: kube-scheduler, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: master-0_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 137
  acquireTime: "2026-03-09T11:00:00.000000Z"
  renewTime: "2026-03-10T11:00:00.000000Z"
  leaseTransitions: 1
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: openshift-kube-scheduler, name: cert-recovery-controller-lock, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: master-0_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 137
  acquireTime: "2026-03-09T11:59:59.000000Z"
  renewTime: "2026-03-10T11:59:59.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: openshift-kube-scheduler
  name: openshift-kube-scheduler-master-0
  uid: uid-openshift-kube-scheduler-master-0
  creationTimestamp: "2026-03-07T12:00:00Z"
  ownerReferences: [{kind: Node, name: master-0, controller: true}]
spec:
  nodeName: master-0
  hostNetwork: true
  containers:
  - {name: kube-scheduler, image: "kube-scheduler:v1"}
  - {name: recovery-controller, image: "recovery-controller:v1"}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
