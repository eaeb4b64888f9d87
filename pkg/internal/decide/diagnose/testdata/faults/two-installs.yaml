# Two installations elect, each in its own namespace (cert-manager/cert-manager#2155).
# want: info duplicate-install cert-manager/cert-manager-controller
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: cert-manager
  name: cert-manager-controller
  creationTimestamp: "2026-02-08T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"cert-manager-5b8c7d9f4-h2wxz-external-cert-manager-controller","leaseDurationSeconds":60,"acquireTime":"2026-03-08T12:00:00Z","renewTime":"2026-03-10T11:59:59Z","leaderTransitions":1}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: shop
  name: cert-manager-controller
  creationTimestamp: "2026-02-08T12:00:00Z"
  annotations:
    control-plane.alpha.kubernetes.io/leader: '{"holderIdentity":"cert-manager-7f6c8b5d9-k4mnp-external-cert-manager-controller","leaseDurationSeconds":60,"acquireTime":"2026-03-08T12:00:00Z","renewTime":"2026-03-10T11:59:59Z","leaderTransitions":1}'
---
apiVersion: v1
kind: Pod
metadata:
  namespace: cert-manager
  name: cert-manager-5b8c7d9f4-h2wxz
  uid: uid-cert-manager-5b8c7d9f4-h2wxz
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "5b8c7d9f4"}
  ownerReferences: [{kind: ReplicaSet, name: cert-manager-5b8c7d9f4, controller: true}]
spec:
  nodeName: node-1
  containers: [{name: main, image: "cert-manager-controller:v0.10.0", args: ["--leader-election-namespace=$(POD_NAMESPACE)"]}]
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cert-manager-7f6c8b5d9-k4mnp
  uid: uid-cert-manager-7f6c8b5d9-k4mnp
  creationTimestamp: "2026-03-07T12:00:00Z"
  labels: {pod-template-hash: "7f6c8b5d9"}
  ownerReferences: [{kind: ReplicaSet, name: cert-manager-7f6c8b5d9, controller: true}]
spec:
  nodeName: node-1
  containers: [{name: main, image: "cert-manager-controller:v0.9.1", args: ["--leader-election-namespace=$(POD_NAMESPACE)"]}]
status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-07T12:00:00Z"}]}
