# Lets `kubectl leader yield` choose which pod leads next. Apply it once, on
# Kubernetes 1.30 or later:
#
#   kubectl leader yield --print-policy | kubectl apply -f -
#
# It does nothing until yield has blocked a Lease and annotated it. Then, until the
# time in the annotation, it lets only the chosen pods take that Lease. It never
# denies a renewal, it allows the write if it fails, and it is safe to delete at
# any time.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kubectl-leader-steer
spec:
  failurePolicy: Ignore
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-node-lease]}
    resourceRules:
      - {apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [leases]}
  matchConditions:
    - name: steered-or-probed
      expression: >-
        oldObject.metadata.?annotations[?'kubectl-leader.io/steer-to'].hasValue() ||
        object.metadata.?annotations[?'kubectl-leader.io/steer-probe'].hasValue()
  variables:
    - name: annotations
      expression: oldObject.metadata.?annotations.orValue({})
    - name: to
      expression: variables.annotations[?'kubectl-leader.io/steer-to'].orValue('')
    - name: until
      expression: variables.annotations['kubectl-leader.io/steer-until']
    - name: was
      expression: oldObject.spec.?holderIdentity.orValue('')
    - name: holder
      expression: object.spec.?holderIdentity.orValue('')
    - name: transitions
      expression: string(oldObject.spec.?leaseTransitions.orValue(0))
    # The annotations have version 1, and nobody has led since they were written.
    - name: steered
      expression: >-
        variables.to != '' &&
        variables.annotations[?'kubectl-leader.io/steer-version'].orValue('1') == '1' &&
        variables.annotations[?'kubectl-leader.io/steer-transitions'].orValue(variables.transitions) == variables.transitions
    # A candidate takes a Lease that has no holder, or yield's placeholder.
    - name: acquires
      expression: >-
        (variables.was == '' || variables.was.startsWith('kubectl-leader-yield_')) &&
        variables.holder != '' && !variables.holder.startsWith('kubectl-leader-yield_')
    - name: chosen
      expression: variables.to.split(',').exists(name, variables.holder == name || variables.holder.startsWith(name + '_'))
    # CEL has no clock, but the API server has put the time of this write in
    # managedFields. If there are none, the time is not known, and the write is allowed.
    - name: lapsed
      expression: >-
        !object.metadata.?managedFields.orValue([]).exists(f, has(f.time)) ||
        object.metadata.managedFields.exists(f, has(f.time) && timestamp(f.time) > timestamp(variables.until))
  validations:
    # With a dry run, yield asks whether the policy is in force.
    - expression: "!(request.dryRun && object.metadata.?annotations[?'kubectl-leader.io/steer-probe'].hasValue())"
      message: kubectl-leader steering v1 is in force
      reason: Forbidden
    - expression: "!variables.acquires || !variables.steered || variables.chosen || variables.lapsed"
      message: kubectl leader is handing this lock to another pod
      messageExpression: "'kubectl leader is handing this lock to ' + variables.to + ' until ' + variables.until"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kubectl-leader-steer
spec:
  policyName: kubectl-leader-steer
  validationActions: [Deny]
