# For yield, together with kubectl-leader-read. Bind it only in the namespaces
# where it is needed: whoever may patch a lock can stop its controller.
#
#   kubectl create rolebinding leader-yield --clusterrole=kubectl-leader-yield --group=GROUP -n NAMESPACE
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-leader-yield
rules:
  # To block a lock, or ask it to step down.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [patch]
  # The same for older locks. THIS ALLOWS CHANGING ANY CONFIGMAP'S DATA AND ANY
  # ENDPOINTS' ADDRESSES. Remove it if all locks are Leases, or add resourceNames.
  - apiGroups: [""]
    resources: [configmaps, endpoints]
    verbs: [patch]
  # For --evict, and leaders that give their lock up only with their pod. It allows evicting any.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # To see the evicted pod's last status, which proves that its lock may be released.
  - apiGroups: [""]
    resources: [pods]
    verbs: [watch]
  # To record who did it.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
