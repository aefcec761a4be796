package server_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/uuid"

	"github.com/deltagate/deltagate/api"
	"github.com/deltagate/deltagate/bundle"
	"github.com/deltagate/deltagate/dataplane/auth"
	"github.com/deltagate/deltagate/dataplane/rest"
	"github.com/deltagate/deltagate/dataplane/server"
	"github.com/deltagate/deltagate/dataplane/server/servertest"
)

var allPermissions = []bundle.Permission{
	bundle.DeltaFileIngress, bundle.DeltaFileExport, bundle.DeltaFileImport,
	bundle.DeltaFileMetadataWrite, bundle.DeltaFileContentView, bundle.DeltaFileMetadataView,
	bundle.DeltaFileResume, bundle.DeltaFileCancel, bundle.DeltaFileAcknowledge,
	bundle.DeltaFileReplay, bundle.DeltaFileDelete, bundle.StatusView,
}

// account returns an account whose token is "secret-" and its name.
func account(name string, dataSources []string, permissions ...bundle.Permission) bundle.Account {
	return bundle.Account{Name: name, TokenSHA256: bundle.HashSecret("secret-" + name), Permissions: permissions, DataSources: dataSources}
}

func (p plane) asAdmin() plane {
	return p.as(strings.TrimSpace(read(p.t, p.DataDir, "_store", "admin-token")))
}

func TestEveryRouteChecksCredentialsPermissionAndScope(t *testing.T) {
	config := sources(servertest.Source("default", "missing"), bundle.DataSource{Name: "other"})
	config.Accounts = []bundle.Account{account("stranger", []string{"other"}, bundle.Admin)}
	config.Accounts = append(config.Accounts, account("browser", nil, bundle.DeltaFileContentView))
	config.EgressSinks = []bundle.EgressSink{{Name: "default"}}
	config.DataSources[0].Pull = &bundle.Pull{Schedule: "@yearly", Directory: &bundle.DirectoryPull{Root: t.TempDir()}}
	for _, permission := range allPermissions {
		others := slices.DeleteFunc(slices.Clone(allPermissions), func(p bundle.Permission) bool { return p == permission })
		config.Accounts = append(config.Accounts,
			account("with-"+string(permission), []string{"default"}, permission), account("without-"+string(permission), nil, others...))
	}
	p := start(t, config)
	must(t, os.Mkdir(filepath.Join(p.DataDir, "default", "folder"), 0o700))
	did, entries := foreign("default", 1)
	p.asAdmin().load(pack(t, entries...))
	_, fresh := foreign("default", 2)
	waiting := `{"filter":{"dids":["` + p.asAdmin().store("x") + `"]}}`
	pointer := `{"did":"` + did + `"}`

	// stranger is the answer to an administrator of another data source, which must
	// never hold what the rightful caller's answer shows.
	rows := map[string]struct {
		permission  bundle.Permission
		query, body string
		stranger    int
		shows       string
	}{
		"POST " + ingress:                                   {bundle.DeltaFileIngress, "", "x", 403, ""},
		"HEAD " + ingress:                                   {bundle.DeltaFileIngress, "", "", 200, ""},
		"GET " + files + "/{did}":                           {bundle.DeltaFileMetadataView, "", "", 404, "in.txt"},
		"GET " + files + "/{did}/history":                   {bundle.DeltaFileMetadataView, "", "", 404, "in.txt"},
		"POST " + files + "/search":                         {bundle.DeltaFileMetadataView, "", `{"filter":{"dataSources":["default"]}}`, 200, "in.txt"},
		"GET " + files + "/{did}/content":                   {bundle.DeltaFileContentView, "", "", 404, "234567"},
		"HEAD " + files + "/{did}/content":                  {bundle.DeltaFileContentView, "", "", 404, ""},
		"GET /api/v2/content":                               {bundle.DeltaFileContentView, "?content=" + base64.StdEncoding.EncodeToString([]byte(pointer)), "", 404, "234567"},
		"POST /api/v2/content":                              {bundle.DeltaFileContentView, "", pointer, 404, "234567"},
		"POST " + files + "/annotate/{did}":                 {bundle.DeltaFileMetadataWrite, "?a=b", "", 404, "Success"},
		"POST " + files + "/annotate/{did}/allowOverwrites": {bundle.DeltaFileMetadataWrite, "?a=b", "", 404, "Success"},
		"GET " + files + "/export/{did}":                    {bundle.DeltaFileExport, "", "", 404, "in.txt"},
		"POST " + files + "/export/deltaFiles":              {bundle.DeltaFileExport, "", "{}", 200, "in.txt"},
		"POST " + files + "/export/errors":                  {bundle.DeltaFileExport, "", `{"acknowledge":true}`, 404, "in.txt"},
		"POST " + files + "/import":                         {bundle.DeltaFileImport, "", pack(t, fresh...), 200, `"count":1`},
		"POST " + files + "/resume":                         {bundle.DeltaFileResume, "", waiting, 200, `"count":1`},
		"POST " + files + "/cancel":                         {bundle.DeltaFileCancel, "", waiting, 200, `"count":1`},
		"POST " + files + "/acknowledge":                    {bundle.DeltaFileAcknowledge, "", `{"filter":{"stage":"ERROR"}}`, 200, `"count":1`},
		"POST " + files + "/replay":                         {bundle.DeltaFileReplay, "", waiting, 200, `"count":1`},
		"POST " + files + "/delete":                         {bundle.DeltaFileDelete, "", waiting, 200, `"count":1`},
		"GET /api/v2/status":                                {bundle.StatusView, "?history=1h", "", 200, "missing"},
		"POST /api/v2/data-sources/{name}/pull":             {bundle.DeltaFileIngress, "", "", 404, "Success"},
		"GET /api/v2/egress-sinks/{name}/files":             {bundle.DeltaFileContentView, "", "", 403, "folder"},
		"GET /api/v2/egress-sinks/{name}/files/{path}":      {bundle.DeltaFileContentView, "", "", 403, "entries"},
		"GET /api/v2/openapi.yaml":                          {},
		"GET /healthz":                                      {},
		"GET /readyz":                                       {},
	}
	if len(rows) != len(rest.Routes()) {
		t.Errorf("there are %d rows for %d routes", len(rows), len(rest.Routes()))
	}
	for _, route := range rest.Routes() {
		name := route.Method + " " + route.Pattern
		t.Run(name, func(t *testing.T) {
			row, listed := rows[name]
			if !listed {
				t.Fatal("the route has no row")
			}
			p := plane{Server: p.Server, t: t}
			path := strings.NewReplacer("{did}", did, "{name}", "default", "{path}", "folder").Replace(route.Pattern) + row.query
			claims := with(plainFile, header{"X-User-Name": "admin", "X-User-Permissions": "Admin"})
			if row.permission == "" {
				p.do(route.Method, path, "").Want(200)
				return
			}
			if p.do(route.Method, path, row.body, claims).Want(401).Header.Get("WWW-Authenticate") == "" {
				t.Error("there is no challenge")
			}
			p.as("wrong").do(route.Method, path, row.body, claims).Want(401)
			p.as("secret-without-"+string(row.permission)).do(route.Method, path, row.body, claims).Want(403)
			if got := p.as("secret-stranger").do(route.Method, path, row.body, claims).Want(row.stranger).Body; row.shows != "" && strings.Contains(got, row.shows) {
				t.Errorf("a stranger sees %.300q", got)
			}
			rightful := "secret-with-" + string(row.permission)
			if strings.Contains(path, "egress-sinks") {
				rightful = "secret-browser" // a sink holds the files of any source
			}
			p.as(rightful).do(route.Method, path, row.body, claims).Want(200, row.shows)
		})
	}
}

func TestTheDescriptionListsExactlyTheRoutes(t *testing.T) {
	served := start(t, unrouted()).do(get, "/api/v2/openapi.yaml", "").Want(200, string(api.OpenAPI)).Body
	spec, err := openapi3.NewLoader().LoadFromData([]byte(served))
	must(t, err)
	must(t, spec.Validate(t.Context()))
	var described, routed []string
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			permission, _ := operation.Extensions["x-permission"].(string)
			described = append(described, method+" "+path+" "+permission)
		}
	}
	for _, route := range rest.Routes() {
		routed = append(routed, route.Method+" "+route.Pattern+" "+string(route.Permission))
	}
	if slices.Sort(described); !slices.Equal(described, slices.Sorted(slices.Values(routed))) {
		t.Errorf("described are %q\nrouted are %q", described, routed)
	}
}

func TestAScopedAccountLearnsNothingOfOtherSources(t *testing.T) {
	config := sources(bundle.DataSource{Name: "default"}, bundle.DataSource{Name: "hidden", Aliases: []string{"Alias"}, Paused: true}, bundle.DataSource{Name: "other"})
	config.Accounts = []bundle.Account{account("a", []string{"default"}, bundle.Admin), account("b", nil, bundle.Admin)}
	p := start(t, config)
	a, b := p.as("secret-a"), p.as("secret-b")
	for _, source := range []string{"hidden", "Alias", "absent"} {
		refusal := `this account may not send to the data source "` + source + `"`
		a.send("x", header{"DataSource": source}).Want(403, refusal)
		a.send("x", header{"DataSource": "", "Metadata": `{"dataSource":"` + source + `"}`}).Want(403, refusal)
		stream := flowFile(pairs{"filename": "1", "dataSource": "default"}, "x") + flowFile(pairs{"filename": "2", "dataSource": source}, "x")
		a.send(stream, packaged, header{"DataSource": ""}).Want(403, refusal)
	}
	b.wantNothingStored()

	theirs, absent := b.store("x", header{"DataSource": "other"}), uuid.NewString()
	for _, did := range []string{theirs, absent} {
		a.do(get, files+"/"+did, "").Want(404, `"no DeltaFile has the did `+did+`"`)
	}
	key := header{"Idempotency-Key": "shared"}
	if mine := a.store("x", key); mine == b.store("x", key) || a.show(mine).Account != "a" {
		t.Error("two accounts share an idempotency key, or the sender is not recorded")
	}
}

func TestAnOpenServerAnswersOnlyThisMachinesOwnPrograms(t *testing.T) {
	p := start(t, unrouted())
	for _, forged := range []header{
		{"Host": "rebound.example"}, {"Host": "localhost.example:8080"}, {"Origin": "https://example.com"},
		{"Origin": "null"}, {"Origin": "http://localhost:1"}, {"Sec-Fetch-Site": "cross-site"},
	} {
		p.send("x", forged).Want(403)
		p.do(get, files+"/"+uuid.NewString(), "", forged).Want(403)
	}
	p.wantNothingStored()
	for _, own := range []header{{"Host": "LocalHost:8080"}, {"Host": "[::1]:8080"}, {"Origin": p.URL}} {
		p.store("x", own)
	}
	start(t, unrouted(), func(o *server.Options) { o.Auth = auth.None }).store("x", header{"Host": "gate.example", "Origin": "https://example.com"})
}

func TestRevokingTheLastAccountLetsNobodyIn(t *testing.T) {
	p := start(t, unrouted())
	p.store("open")
	config := unrouted()
	config.Accounts = []bundle.Account{account("a", nil, bundle.Admin)}
	must(t, p.Configure(config))
	p.send("x").Want(401)
	p.as("secret-a").store("x")
	must(t, p.Configure(unrouted()))
	p.send("x").Want(401)
	p.as("secret-a").send("x").Want(401, "revoked")

	admin := p.asAdmin()
	admin.store("x")
	if info, err := os.Stat(p.AdminTokenFile()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file is %v, %v", info, err)
	}
	admin.restart(config).store("the token is the same after a restart")
}

func TestTheAuditLogNamesAccountsAndNoSecret(t *testing.T) {
	config := unrouted()
	config.Accounts = []bundle.Account{account("ops", nil, bundle.Admin), account("sender", nil, bundle.DeltaFileIngress)}
	p := start(t, config)
	did := p.as("secret-sender").store("x")
	p.as("secret-ops").do(post, files+"/annotate/"+did+"?key=secret-value", "").Want(200)
	p.as("secret-ops").load(p.as("secret-ops").export("{}"))
	p.as("secret-sender").do(get, files+"/export/"+did, "").Want(403)
	p.as("secret-wrong").send("x").Want(401)
	p.send("x", header{"Authorization": "Basic " + base64.StdEncoding.EncodeToString([]byte("secret-user:secret-password"))}).Want(http.StatusUnauthorized)
	must(t, p.Stop())

	log := p.Audit.String()
	for _, want := range []string{
		`"action":"annotate","account":"ops","from":"127.0.0.1","status":200,"did":"` + did + `","keys":["key"]`,
		`"action":"export","account":"ops","from":"127.0.0.1","status":200,"files":1`,
		`"action":"import","account":"ops","from":"127.0.0.1","status":200,"files":0,"refused":1`,
		`"action":"export","account":"sender","from":"127.0.0.1","status":403`,
		`"action":"ingress","account":"","from":"127.0.0.1","status":401`,
	} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %s:\n%s", want, log)
		}
	}
	if strings.Contains(log+p.Log.String(), "secret-") {
		t.Errorf("a secret was logged:\n%s", log)
	}
}
