package manifest

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deltagate/deltagate/api/v1alpha1"
	"github.com/deltagate/deltagate/bundle"
)

func TestEveryFieldReachesTheBundle(t *testing.T) {
	sink := bundle.SinkRef{Kind: bundle.KindEgressSink, Name: "s"}
	equal(t, mustLoad(t, doc("EgressSink", "s", "dropMetadata: true")+
		doc("DataSource", "a", "aliases: [A, a], paused: true, metadata: {k: v}, maxFileSize: 1.5Ki, "+
			"routes: [{name: r, to: {name: s}}, {name: q, to: {name: s}, flow: x/y}]")+
		doc("Account", "c", "permissions: [DeltaFileExport], dataSources: [a], certificateSubject: CN=c")),
		&bundle.Bundle{
			DataSources: []bundle.DataSource{{
				Name: "a", Aliases: []string{"A"}, Paused: true, Metadata: map[string]string{"k": "v"}, MaxFileSize: 1536,
				Routes: []bundle.Route{{Name: "r", To: sink, Flow: "a"}, {Name: "q", To: sink, Flow: "x/y"}},
			}},
			EgressSinks: []bundle.EgressSink{{Name: "s", DropMetadata: true}},
			Accounts: []bundle.Account{{
				Name: "c", Permissions: []bundle.Permission{bundle.DeltaFileExport}, DataSources: []string{"a"}, CertificateSubject: "CN=c",
			}},
		})
}

func TestDefaultIsWhatItsManifestsCompileTo(t *testing.T) {
	equal(t, Default(false, true), mustLoad(t, doc("DataSource", "default", "")))
	equal(t, Default(true, true), mustLoad(t, doc("EgressSink", "egress-sink", "dropMetadata: true")+
		doc("DataSource", "default", "routes: [{name: egress-sink, to: {name: egress-sink}}]")))
}

func TestRouteToMissingSinkStaysWithAWarning(t *testing.T) {
	b, problems := loadText(doc("DataSource", "a", "routes: [{name: r, to: {name: s}}]"))
	equal(t, reasons(problems), []Reason{ReasonSinkNotFound})
	equal(t, problems[0].Warning(), true)
	equal(t, len(b.DataSources[0].Routes), 1)
}

func TestAliasGoesToARealNameThenTheOldest(t *testing.T) {
	created := func(year string) string { return "\n  creationTimestamp: \"" + year + "-01-01T00:00:00Z\"" }
	b, problems := loadText(doc("DataSource", "a", "aliases: [X, Z, d, broken]") +
		doc("DataSource", "b"+created("2025"), "aliases: [X]") +
		doc("DataSource", "c"+created("2024"), "aliases: [X]") +
		doc("DataSource", "d", "aliases: [Z]") +
		doc("DataSource", "broken", "paused: 1"))
	var got [][]string
	for _, source := range b.DataSources {
		got = append(got, source.Aliases)
	}
	equal(t, got, [][]string{{"Z"}, nil, {"X"}, nil})
	equal(t, strings.Count(fmt.Sprint(reasons(problems)), string(ReasonAliasConflict)), 5)
}

func TestEverySpellingHasExactlyOneOwner(t *testing.T) {
	spellings := rapid.SliceOfDistinct(rapid.StringMatching(`[a-f]`), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		var resources Resources
		wanted := map[string]bool{}
		for _, name := range spellings.Draw(t, "names") {
			source := &v1alpha1.DataSource{Spec: v1alpha1.DataSourceSpec{Aliases: spellings.Draw(t, "aliases")}}
			source.Name, wanted[name] = name, true
			for _, alias := range source.Spec.Aliases {
				wanted[alias] = true
			}
			resources.DataSources = append(resources.DataSources, source)
		}
		b, _ := Compile(resources, nil)
		owners := map[string]int{}
		for _, source := range b.DataSources {
			for _, spelling := range append(source.Aliases, source.Name) {
				owners[spelling]++
			}
		}
		for spelling := range wanted {
			if owners[spelling] != 1 {
				t.Fatalf("%q has %d owners", spelling, owners[spelling])
			}
		}
	})
}

func TestSecretsAreTrimmedAndHashed(t *testing.T) {
	b := mustLoad(t, tokenAccount("a", "s")+tokenAccount("b", "t")+
		doc("Account", "c", "permissions: [Admin], passwordSecretRef: {name: s, key: password}")+
		secretDoc("s", "data: {token: b2xk}\n"+`stringData: {token: " new\r\n", password: " päss \r\n"}`)+
		secretDoc("t", "data: {token: YWJjCg==}"))
	equal(t, b.Accounts[0].TokenSHA256, bundle.HashSecret("new"))
	equal(t, b.Accounts[1].TokenSHA256, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad")
	equal(t, b.Accounts[2].PasswordSHA256, bundle.HashSecret(" päss "))
}

func TestNetworksAreCanonical(t *testing.T) {
	b, problems := loadText(doc("Account", "a", `permissions: [Admin], networks: [10.1.2.3/8, 192.0.2.7, "::1", "::ffff:192.0.2.0/120"]`))
	equal(t, reasons(problems), []Reason{ReasonNetworkWidened})
	p := netip.MustParsePrefix
	equal(t, b.Accounts[0].Networks, []netip.Prefix{p("10.0.0.0/8"), p("192.0.2.7/32"), p("::1/128"), p("192.0.2.0/24")})
}

func TestBadAccountIsOnlyAName(t *testing.T) {
	account, good := tokenAccount("a", "s"), secretDoc("s", "stringData: {token: x}")
	subject := "permissions: [Admin], certificateSubject: CN=x"
	for name, test := range map[string]struct {
		text string
		want Reason
	}{
		"no Secret":        {account, ReasonSecretNotFound},
		"Secret twice":     {account + good + good, ReasonSecretNotFound},
		"no key":           {account + secretDoc("s", "stringData: {other: x}"), ReasonSecretInvalid},
		"blank token":      {account + secretDoc("s", `stringData: {token: " \n"}`), ReasonSecretInvalid},
		"two lines":        {account + secretDoc("s", `stringData: {token: "x\ny"}`), ReasonSecretInvalid},
		"shared token":     {tokenAccount("b", "s") + account + good, ReasonDuplicateCredential},
		"shared subject":   {doc("Account", "b", subject) + doc("Account", "a", subject), ReasonDuplicateCredential},
		"subject respelt":  {doc("Account", "b", `permissions: [Admin], certificateSubject: "o=y, cn=x"`) + doc("Account", "a", `permissions: [Admin], certificateSubject: "CN=x,O=y"`), ReasonDuplicateCredential},
		"defined twice":    {account + account + good, ReasonDuplicate},
		"null dataSources": {doc("Account", "a", subject+", dataSources: "), ReasonInvalid},
		"misspelt kind":    {doc("acount", "a", subject), ReasonInvalid},
		"other kind":       {doc("User", "a", subject), ReasonInvalid},
		"bad IPv6":         {doc("Account", "a", `permissions: [Admin], networks: [10.0.0.1, "1::2::3"]`), ReasonInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			b, problems := loadText(test.text)
			equal(t, b.Accounts[0], bundle.Account{Name: "a"})
			equal(t, problems[0].Reason, test.want)
			equal(t, problems[0].Resource, ID{"Account", "a"})
			for _, other := range b.Accounts[1:] {
				equal(t, other.Permissions, []bundle.Permission{bundle.Admin})
			}
		})
	}
}

func TestProblemsNeverShowASecret(t *testing.T) {
	for _, body := range []string{
		"data: {token: s3cr3t!}", "data: s3cr3t", "data: [s3cr3t]", "stringData: {token:s3cr3t}",
		"stringData: {token: 7331}", "stringData: {token: [s3cr3t]}", "stringData: {token: *s3cr3t}",
		"stringData: {token: {{s3cr3t}}}", "stringData: {token: !!int s3cr3t}", "stringData: {token: 's3cr3t}",
		"stringData: {token: s3cr3t, token: s3cr3t}", "stringdata: {token: s3cr3t}",
	} {
		_, problems := loadText(secretDoc("s", body))
		if text := fmt.Sprint(problems); len(problems) == 0 || strings.Contains(text, "s3cr3t") || strings.Contains(text, "7331") {
			t.Errorf("%s: got %s", body, text)
		}
	}
}

func TestSecretSavedByPowerShellIsRead(t *testing.T) {
	const utf16 = "//5wAOQAcwBzAA0ACgA=" // "päss\r\n"
	b := mustLoad(t, tokenAccount("a", "s")+secretDoc("s", "data: {token: "+utf16+"}"))
	equal(t, b.Accounts[0].TokenSHA256, bundle.HashSecret("päss"))
}
