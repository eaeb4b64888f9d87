# The deposed leader neither exits nor campaigns (kube-vip/kube-vip#1747).
# want: error no-leader kube-system/plndr-svcs-lock
# says: kubectl rollout restart daemonset/kube-vip-ds -n kube-system
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: kube-system, name: plndr-svcs-lock, creationTimestamp: "2026-02-08T12:00:00Z"}
spec:
  holderIdentity: someone-else
  leaseDurationSeconds: 15
  acquireTime: "2026-03-08T12:00:00.000000Z"
  renewTime: "2026-03-10T11:50:00.000000Z"
  leaseTransitions: 1
---
apiVersion: v1
kind: Pod
metadata:
  namespace: kube-system
  name: kube-vip-ds-x2k7q
  uid: uid-kube-vip-ds-x2k7q
  creationTimestamp: "2026-03-07T12:00:00Z"
  ownerReferences: [{kind: DaemonSet, name: kube-vip-ds, controller: true}]
spec: {nodeName: node-1, hostNetwork: true, containers: [{name: main, image: "kube-vip:v0.8.9"}]}
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
