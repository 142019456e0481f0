package secrets

import (
	"strings"
	"sync"
)

// tokenShape is a kind of credential that its issuer made recognisable.
type tokenShape struct {
	prefix string
	// length is the least number of bytes that follow the prefix.
	length int
}

var tokenShapes = []tokenShape{
	{"AKIA", 16}, {"ASIA", 16}, // AWS
	{"AIza", 30}, {"ya29.", 20}, {"GOCSPX-", 20}, // Google
	{"ghp_", 12}, {"gho_", 12}, {"ghu_", 12}, {"ghs_", 12}, {"ghr_", 12}, {"github_pat_", 12},
	{"glpat-", 12}, {"glrt-", 12}, {"gldt-", 12}, {"glptt-", 12}, // GitLab
	{"xoxb-", 10}, {"xoxp-", 10}, {"xoxa-", 10}, {"xoxr-", 10}, {"xoxs-", 10}, {"xapp-", 10}, // Slack
	{"sk_live_", 10}, {"sk_test_", 10}, {"rk_live_", 10}, {"whsec_", 16}, // Stripe
	{"sk-ant-", 12}, {"sk-proj-", 12}, {"sk-", 32}, {"hf_", 30},
	{"hvs.", 20}, {"hvb.", 20}, // Vault
	{"SG.", 30}, {"npm_", 30}, {"pypi-AgE", 20}, {"dckr_pat_", 16}, {"dop_v1_", 20}, {"dapi", 32},
	{"shpat_", 20}, {"glsa_", 20}, {"glc_", 30}, {"tskey-", 16}, {"NRAK-", 20}, {"AGE-SECRET-KEY-", 20},
	{"H4sI", 20}, // gzip in base64, as cloud-init sends: it cannot be looked into cheaply
}

var shapesByFirstByte = sync.OnceValue(func() *[256][]tokenShape {
	var table [256][]tokenShape
	for _, shape := range tokenShapes {
		table[shape.prefix[0]] = append(table[shape.prefix[0]], shape)
	}
	return &table
})

func isTokenByte(c byte) bool { return isWordByte(c) || c == '+' || c == '/' || c == '=' || c == '~' }

// findTokens reports PEM blocks, JWTs, authorization headers and tokens with a well-known prefix.
func findTokens(text string, found reporter) bool {
	shapes := shapesByFirstByte()
	for at := 0; at < len(text); at = max(at+1, skip(text, at, isAlphanumeric)) {
		if length := tokenLength(text[at:], shapes[text[at]]); length > 0 {
			if !found(at, at+length) {
				return false
			}
			at += length - 1
		}
	}
	return true
}

// maxTokenProbe is how far a token is examined before it is taken for one.
const maxTokenProbe = 512

// tokenLength returns the length of the credential that text begins with, or 0.
func tokenLength(text string, shapes []tokenShape) int {
	head := text[:min(len(text), maxTokenProbe)]
	for _, shape := range shapes {
		if body, ok := strings.CutPrefix(head, shape.prefix); ok {
			if body = body[:skip(body, 0, isTokenByte)]; len(body) >= shape.length && looksIssued(body) {
				return skip(text, 0, isTokenByte)
			}
		}
	}
	switch {
	case strings.HasPrefix(head, "-----BEGIN "):
		return pemLength(text)
	case strings.HasPrefix(head, "eyJ"):
		if token := head[:skip(head, 0, isWordByte)]; len(token) >= 20 && strings.Count(token, ".") >= 2 || strings.Contains(token, ".eyJ") {
			return skip(text, 0, isTokenByte)
		}
	case strings.HasPrefix(head, ".atlasv1."): // HCP Terraform
		return skip(text, 0, isTokenByte)
	case strings.HasPrefix(head, "Bearer "), strings.HasPrefix(head, "bearer "):
		const scheme = len("Bearer ")
		if token := head[scheme:skip(head, scheme, isTokenByte)]; len(token) >= 8 && !IsPlainWord(strings.TrimRight(token, ".")) {
			return skip(text, scheme, isTokenByte)
		}
	}
	return 0
}

// looksIssued tells a token's body from a resource name that shares its prefix, as in sk-prod-eu-west-1-....
func looksIssued(body string) bool {
	if strings.ToLower(body) != body {
		return true
	}
	for at := 0; at < len(body); at++ {
		end := skip(body, at, isAlphanumeric)
		if end-at >= 12 {
			return true
		}
		at = end
	}
	return false
}

func pemLength(text string) int {
	const footer, dashes = "-----END ", "-----"
	if at := strings.Index(text, footer); at >= 0 {
		at += len(footer)
		if end := strings.Index(text[at:], dashes); end >= 0 {
			return at + end + len(dashes)
		}
	}
	return len(text)
}
