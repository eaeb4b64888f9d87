package dialect

// patroni logs the result of each cycle, and names no lock. A primary that is demoted goes on as a replica.
var patroni = Dialect{Name: "Patroni", Rejoins: true, Messages: []Message{
	{Acquired, "promoted self to leader"},
	{Acquired, "acquired session lock as a leader"},
	{Renewed, "I am ({id}){}the leader with the lock"},
	{Renewed, "I am the leader with the lock"},
	{HeldByOther, "and following a leader ({holder})"},
	{HeldByOther, "and I am following a leader"},
	{Lost, "self because failed to update leader lock in DCS"},
	{Lost, "self because {} and I was a leader"},
	{Lost, "Demoting self (immediate-nolock)"},
	{RequestFailed, "failed to update leader lock"},
	{RequestFailed, "Request to server https://{}443 failed: {error}"}, // Not one to etcd or Consul.
}}
