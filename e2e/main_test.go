package e2e

import (
	"testing"

	"github.com/driftline-dev/driftline/internal/testkit/chtest"
)

func TestMain(m *testing.M) { chtest.Main(m) }
