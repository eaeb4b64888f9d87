# A Spring holder has only just become unready.
# want: info vacant-lock locks/leaders:cron
# quiet: no-leader
apiVersion: v1
kind: ConfigMap
metadata: {namespace: locks, name: leaders}
data: {leader.id.cron: cart-6d5f8b9c7-x2k7q}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: cart-6d5f8b9c7-x2k7q
  uid: uid-cart-6d5f8b9c7-x2k7q
  creationTimestamp: "2026-03-10T11:59:40Z"
  labels: {pod-template-hash: "6d5f8b9c7"}
  ownerReferences: [{kind: ReplicaSet, name: cart-6d5f8b9c7, controller: true}]
spec: {nodeName: node-1, containers: [{name: main, image: "cart:v1"}]}
status: {phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-03-10T11:59:40Z"}]}
