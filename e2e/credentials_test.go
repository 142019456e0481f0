package e2e

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/driftline-dev/driftline/internal/testkit"
	"github.com/driftline-dev/driftline/internal/testkit/chtest"
	"github.com/driftline-dev/driftline/internal/testkit/natstest"
	"github.com/driftline-dev/driftline/internal/testkit/s3test"
	"github.com/driftline-dev/driftline/internal/testkit/tlstest"
)

const webIdentity = "CANARY.web.identity"

// TestCredentials runs a worker whose every service demands them, and then gets each one wrong in turn.
func TestCredentials(t *testing.T) {
	certificates, bucket, database := tlstest.New(t), s3test.Start(t), chtest.New(t)
	brokerURL, creds, seed := startOperatorNATS(t, certificates)
	stsURL, roleSecrets := startSTS(t, bucket)
	dsn, err := url.Parse(database.HTTPDSN)
	testkit.Check(t, err)
	password, _ := dsn.User.Password()
	secrets := append([]string{seed, password}, roleSecrets...)
	right := []string{
		"DRIFTLINE_STORE=s3://" + bucket.Bucket(t), "DRIFTLINE_S3_ENDPOINT=" + bucket.Endpoint, "AWS_REGION=" + s3test.Region,
		"AWS_ENDPOINT_URL_STS=" + stsURL, "AWS_ROLE_ARN=arn:aws:iam::111111111111:role/driftline", "AWS_WEB_IDENTITY_TOKEN_FILE=" + secretFile(t, webIdentity),
		"DRIFTLINE_NATS=" + brokerURL, "DRIFTLINE_NATS_CREDS=" + secretFile(t, creds),
		"DRIFTLINE_NATS_CA=" + certificates.CA, "DRIFTLINE_NATS_CERT=" + certificates.Cert, "DRIFTLINE_NATS_KEY=" + certificates.Key,
		"DRIFTLINE_CLICKHOUSE=" + database.DSN,
	}
	worker := openDoor(t, slices.Clone(right))
	worker.submit(t, planWithSecrets(t))
	worker.expectDiscretion(t, secrets...)

	stranger, strangerSeed := natsUser(t, newKey(t, nkeys.CreateAccount).pair)
	withPassword := func(password string) string {
		return "DRIFTLINE_CLICKHOUSE=" + dsn.Scheme + "://" + dsn.User.Username() + ":" + password + "@" + dsn.Host + dsn.Path
	}
	for name, c := range map[string]struct{ variable, says string }{
		"another account's NATS user":       {"DRIFTLINE_NATS_CREDS=" + secretFile(t, stranger), "authorization"},
		"a damaged NATS credentials file":   {"DRIFTLINE_NATS_CREDS=" + secretFile(t, "CANARY-damaged"), "nats"},
		"NATS credentials for a file name":  {"DRIFTLINE_NATS_CREDS=" + creds, "nats"},
		"a NATS password that breaks a URL": {"DRIFTLINE_NATS=nats://me:CANARY%zz@127.0.0.1:1", "nats"},
		"another NATS authority":            {"DRIFTLINE_NATS_CA=" + tlstest.New(t).CA, "certificate"},
		"a refused web identity":            {"AWS_WEB_IDENTITY_TOKEN_FILE=" + secretFile(t, "CANARY.expired"), "InvalidIdentityToken"},
		"a wrong ClickHouse password":       {withPassword("CANARY-wrong"), "authentication"},
		"a password that breaks the DSN":    {withPassword("CANARY/%zz"), "clickhouse"},
	} {
		t.Run(name, func(t *testing.T) {
			// The embedded engine does not survive a native handshake that fails. The sweep is what first needs the store.
			worker := openDoor(t, append(slices.Clone(right), "DRIFTLINE_CLICKHOUSE="+database.HTTPDSN, c.variable), "--sweep=1s")
			worker.awaitOutput(t, c.says)
			worker.expectDiscretion(t, append(secrets, strangerSeed)...)
		})
	}
}

func secretFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// startSTS trades webIdentity for temporary credentials that the S3 server really issued.
func startSTS(t *testing.T, bucket *s3test.Server) (endpoint string, secrets []string) {
	t.Helper()
	issuer := sts.New(sts.Options{Region: s3test.Region, BaseEndpoint: &bucket.Endpoint, Credentials: bucket.Client().Options().Credentials})
	role, err := issuer.AssumeRole(t.Context(), &sts.AssumeRoleInput{RoleArn: new("arn:aws:iam::111111111111:role/driftline"), RoleSessionName: new("test")})
	testkit.Check(t, err)
	issued := role.Credentials
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.PostFormValue("Action") != "AssumeRoleWithWebIdentity" || r.PostFormValue("WebIdentityToken") != webIdentity {
			http.Error(w, "<ErrorResponse><Error><Code>InvalidIdentityToken</Code></Error></ErrorResponse>", http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>%s</Expiration>
			</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
			*issued.AccessKeyId, html.EscapeString(*issued.SecretAccessKey), *issued.SessionToken, issued.Expiration.Format(time.RFC3339))
	}))
	t.Cleanup(mock.Close)
	return mock.URL, []string{*issued.SecretAccessKey, *issued.SessionToken}
}

type natsKey struct {
	pair   nkeys.KeyPair
	public string
}

func newKey(t *testing.T, create func() (nkeys.KeyPair, error)) natsKey {
	t.Helper()
	pair, err := create()
	testkit.Check(t, err)
	public, err := pair.PublicKey()
	testkit.Check(t, err)
	return natsKey{pair, public}
}

// startOperatorNATS runs a server that wants both a client certificate and a credentials file.
func startOperatorNATS(t *testing.T, certificates tlstest.Files) (address, creds, seed string) {
	t.Helper()
	operator, system, account := newKey(t, nkeys.CreateOperator), newKey(t, nkeys.CreateAccount), newKey(t, nkeys.CreateAccount)
	withStreams := jwt.NewAccountClaims(account.public)
	withStreams.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	accounts := &server.MemAccResolver{}
	for _, claims := range []*jwt.AccountClaims{jwt.NewAccountClaims(system.public), withStreams} {
		signed, err := claims.Encode(operator.pair)
		testkit.Check(t, err)
		testkit.Check(t, accounts.Store(claims.Subject, signed))
	}
	mutual, err := server.GenTLSConfig(&server.TLSConfigOpts{CertFile: certificates.Cert, KeyFile: certificates.Key, CaFile: certificates.CA, Verify: true})
	testkit.Check(t, err)
	broker := natstest.Start(t, func(o *server.Options) {
		o.TrustedOperators, o.AccountResolver, o.SystemAccount = []*jwt.OperatorClaims{jwt.NewOperatorClaims(operator.public)}, accounts, system.public
		o.TLSConfig, o.TLSVerify, o.TLSTimeout = mutual, true, 30
	})
	creds, seed = natsUser(t, account.pair)
	return broker.URL, creds, seed
}

func natsUser(t *testing.T, account nkeys.KeyPair) (creds, seed string) {
	t.Helper()
	user := newKey(t, nkeys.CreateUser)
	signed, err := jwt.NewUserClaims(user.public).Encode(account)
	testkit.Check(t, err)
	secret, err := user.pair.Seed()
	testkit.Check(t, err)
	file, err := jwt.FormatUserConfig(signed, secret)
	testkit.Check(t, err)
	return string(file), string(secret)
}
