# A scheduler with the timings 8/7/4, whose Lease was last written at noon.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: kube-scheduler
  namespace: kube-system
  annotations:
    kubectl-leader.io/steer-version: "1"
    kubectl-leader.io/steer-to: cp-2
    kubectl-leader.io/steer-until: "2026-03-10T12:00:29Z"
    kubectl-leader.io/steer-transitions: "3"
spec:
  holderIdentity: kubectl-leader-yield_dt4kbskkdlao
  leaseDurationSeconds: 8
  leaseTransitions: 3
  acquireTime: "2026-03-10T11:00:00.000000Z"
  renewTime: "2026-03-10T12:00:00.000000Z"
---
apiVersion: v1
kind: Pod
metadata:
  name: kube-scheduler-cp-3
  namespace: kube-system
  creationTimestamp: "2026-03-10T10:00:00Z"
  labels: {component: kube-scheduler}
  ownerReferences: [{apiVersion: v1, kind: Node, name: cp-3, uid: "3", controller: true}]
spec:
  nodeName: cp-3
  hostNetwork: true
  containers: [{name: kube-scheduler, image: kube-scheduler, command: [kube-scheduler, --leader-elect=true]}]
status:
  phase: Running
  conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-10T10:00:00Z"}]
