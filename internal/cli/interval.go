package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Interval is a duration flag that also takes days, as in 90d or 1d12h. It cannot be negative.
type Interval time.Duration

// UnmarshalText implements [encoding.TextUnmarshaler].
func (i *Interval) UnmarshalText(text []byte) error {
	invalid := fmt.Errorf("%q is not a duration such as 30s, 12h or 90d", text)
	var total time.Duration
	rest := string(text)
	if count, after, hasDays := strings.Cut(rest, "d"); hasDays {
		days, err := strconv.ParseUint(count, 10, 16)
		if err != nil {
			return invalid
		}
		total, rest = time.Duration(days)*24*time.Hour, after
		if rest == "" {
			rest = "0"
		}
	}
	remainder, err := time.ParseDuration(rest)
	if err != nil || remainder < 0 || total+remainder < 0 {
		return invalid
	}
	*i = Interval(total + remainder)
	return nil
}
