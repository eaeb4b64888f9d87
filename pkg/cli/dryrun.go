package cli

import (
	"errors"

	"github.com/spf13/pflag"
)

// dryRun is kubectl's --dry-run.
type dryRun string

const (
	dryRunNone   dryRun = "none"
	dryRunClient dryRun = "client"
	dryRunServer dryRun = "server"
)

func (d *dryRun) addFlag(flags *pflag.FlagSet) {
	*d = dryRunNone
	flags.Var(d, "dry-run", "Write nothing: client only prints the plan, and server also has the API server check the write")
	flags.Lookup("dry-run").NoOptDefVal = string(dryRunClient)
}

func (d *dryRun) String() string { return string(*d) }
func (d *dryRun) Type() string   { return "string" }

func (d *dryRun) Set(value string) error {
	if *d = dryRun(value); *d != dryRunNone && *d != dryRunClient && *d != dryRunServer {
		return errors.New("use none, client or server")
	}
	return nil
}

// suffix is what kubectl puts in brackets after the result.
func (d *dryRun) suffix() string {
	if *d == dryRunServer {
		return "server dry run"
	}
	return "dry run"
}
