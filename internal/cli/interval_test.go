package cli_test

import (
	"testing"
	"time"

	"github.com/driftline-dev/driftline/internal/cli"
)

func TestInterval(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "90s": 90 * time.Second, "90d": 90 * 24 * time.Hour, "1d12h": 36 * time.Hour} {
		var got cli.Interval
		if err := got.UnmarshalText([]byte(text)); err != nil || time.Duration(got) != want {
			t.Errorf("%s = %s, %v; want %s", text, time.Duration(got), err, want)
		}
	}
	for _, text := range []string{"", "90", "d", "-1h", "-1d", "1d-1h", "1.5d", "999999d", "soon"} {
		if err := new(cli.Interval).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
