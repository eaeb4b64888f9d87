# Alerts on the metrics of `kubectl leader exporter`. docs/exporter.md explains the thresholds.
groups:
  - name: kubectl-leader
    rules:
      # The lock of an uninstalled controller stays expired for ever, so only an
      # election that had a leader within a day counts.
      - alert: LeaderElectionNoLeader
        expr: |
          time() - kubectl_leader_election_leaderless_since_timestamp_seconds < 86400
          and ignoring (state) kubectl_leader_election_state{state=~"Expired|Released"} == 1
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.lease }} has no leader"
          description: "Nobody has taken the lock. Run: kubectl leader doctor {{ $labels.lease }} -n {{ $labels.namespace }}"
          runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/findings.md#no-leader

      - alert: LeaderElectionStuck
        expr: kubectl_leader_election_state{state="Stuck"} == 1
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.lease }} is held by a pod that cannot work"
          description: "The lock never expires. Run: kubectl leader doctor {{ $labels.lease }} -n {{ $labels.namespace }}"
          runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/findings.md#stuck-lock

      - alert: LeaderElectionSplitBrain
        expr: kubectl_leader_election_state{state="SplitBrain"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.lease }} has two leaders"
          description: "Two holders are renewing different locks. Run: kubectl leader doctor {{ $labels.lease }} -n {{ $labels.namespace }}"
          runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/findings.md#split-brain

      # A rollout may hand over once for each replica, but within minutes. This asks
      # for handovers in both halves of the hour.
      - alert: LeaderElectionFlapping
        expr: |
          increase(kubectl_leader_election_handovers_total[30m]) >= 3
          and increase(kubectl_leader_election_handovers_total[30m] offset 30m) >= 3
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.lease }} keeps changing its leader"
          description: "It has done so for over half an hour. Run: kubectl leader doctor {{ $labels.lease }} -n {{ $labels.namespace }}"
          runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/findings.md#flapping

      # An exporter is blind, or its scrapes fail, or its job has lost all its targets, or
      # there is none at all. A pod that another has replaced is no fault. If other labels
      # than job and cluster tell your exporters apart, add them in all three places.
      - alert: LeaderExporterBlind
        expr: |
          kubectl_leader_up == 0
          or (up == 0 and last_over_time(kubectl_leader_up[1d]))
          or on (job, cluster) (group by (job, cluster) (last_over_time(kubectl_leader_up[1d])) unless on (job, cluster) kubectl_leader_up)
          or on () absent(kubectl_leader_up)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Leader elections are not being watched
          description: The exporter cannot see the cluster, or is not being scraped, so no other alert on elections can fire. Read its log.
          runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/exporter.md#when-it-cannot-see

      - alert: LeaderExporterPartlyBlind
        expr: kubectl_leader_unreadable == 1
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "The exporter of leader elections cannot read {{ $labels.resource }}"
          description: Elections and split brains in locks of that kind go unnoticed. Read its log.
          runbook_url: https://github.com/kubectl-leader/kubectl-leader/blob/main/docs/exporter.md#when-it-cannot-see
