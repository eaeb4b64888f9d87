# For prune, together with kubectl-leader-read. IT ALLOWS DELETING ANY LEASE,
# CONFIGMAP OR ENDPOINTS, so bind it in one namespace, for the length of a clean-up.
#
#   kubectl create rolebinding leader-prune --clusterrole=kubectl-leader-prune --user=USER -n NAMESPACE
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-leader-prune
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [delete]
  # An object that also holds data or addresses loses only the lock's annotation.
  - apiGroups: [""]
    resources: [configmaps, endpoints]
    verbs: [delete, patch]
