# The only scheduler is on a node that is not ready.
# want: error no-leader kube-system/kube-scheduler
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: kube-scheduler, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: cp-1_5f0c2a9e-7b1d-4c3a-9e8f-1a2b3c4d5e6f
  leaseDurationSeconds: 15
  acquireTime: "2026-03-09T11:00:00.000000Z"
  renewTime: "2026-03-10T11:00:00.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: kube-system
  name: kube-scheduler-cp-1
  uid: uid-kube-scheduler-cp-1
  creationTimestamp: "2026-03-07T12:00:00Z"
  ownerReferences: [{kind: Node, name: cp-1, controller: true}]
spec: {nodeName: cp-1, hostNetwork: true, containers: [{name: kube-scheduler, image: "kube-scheduler:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Node
metadata: {name: cp-1}
status: {conditions: [{type: Ready, status: Unknown}]}
