package cmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deltagate/deltagate/api/client"
	"github.com/deltagate/deltagate/text/argument"
)

// clientFlags say where the server is and who calls it.
type clientFlags struct {
	config            client.Config
	tokenFile         string
	caCert, cert, key string
	flags             *pflag.FlagSet
}

type clientRun func(cmd *cobra.Command, c *client.Client, args []string) error

// asClient gives cmd the flags of a client, after its own, and makes it call run.
func asClient(cmd *cobra.Command, run clientRun) *clientFlags {
	f := &clientFlags{flags: cmd.Flags()}
	f.flags.SortFlags = false
	f.flags.StringVar(&f.config.URL, "url", "http://127.0.0.1:8080", "the server's `URL`")
	f.flags.StringVar(&f.config.Token, "token", "", "bearer `token`; other users cannot see it in DELTAGATE_TOKEN")
	f.flags.StringVar(&f.tokenFile, "token-file", "", "`file` that holds the token")
	f.flags.StringVar(&f.config.User, "user", "", "`account` for basic authentication")
	f.flags.StringVar(&f.config.Password, "password", "", "its `password`; other users cannot see it in DELTAGATE_PASSWORD")
	f.flags.StringVar(&f.caCert, "ca-cert", "", "PEM `file` of the CAs to trust instead of the system's")
	f.flags.StringVar(&f.cert, "cert", "", "PEM `file` of a client certificate")
	f.flags.StringVar(&f.key, "key", "", "PEM `file` of its key")
	f.flags.DurationVar(&f.config.Timeout, "timeout", client.DefaultTimeout, "how long the server may be silent")
	completeFlags(cmd, cobra.NoFileCompletions, "url", "token", "user", "password", "timeout")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := f.connect()
		if err != nil {
			return usageError{err}
		}
		defer c.Close()
		return run(cmd, c, args)
	}
	return f
}

func (f *clientFlags) connect() (c *client.Client, err error) {
	config, tokenFile := f.config, f.tokenFile
	// Credentials on the command line displace those in the environment.
	ways := map[string]*string{"token": &config.Token, "token-file": &tokenFile, "user": &config.User, "cert": new(f.cert)}
	for way := range ways {
		for other, value := range ways {
			if typed(f.flags.Lookup(way)) && !typed(f.flags.Lookup(other)) {
				*value = ""
			}
		}
	}
	if config.User == "" && !typed(f.flags.Lookup("password")) {
		config.Password = ""
	}
	config.Token = strings.TrimSpace(config.Token)
	switch {
	case config.Timeout <= 0:
		return nil, usagef("--timeout must be positive")
	case tokenFile != "" && config.Token != "":
		return nil, usagef("give --token or --token-file, not both")
	case tokenFile != "":
		if config.Token, err = argument.TextFile(tokenFile); err != nil || config.Token == "" {
			return nil, fmt.Errorf("--token-file: %w", cmp.Or(err, fmt.Errorf("%s is empty", tokenFile)))
		}
	}
	if config.TLS, err = client.LoadTLS(f.caCert, f.cert, f.key); err != nil {
		return nil, err
	}
	return client.New(config)
}
