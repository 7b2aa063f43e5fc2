package dashboard_test

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/topoc-dev/topoc/runtime/dashboard"
	"github.com/topoc-dev/topoc/runtime/topo"
)

// Run the program with -http 8080, and open http://127.0.0.1:8080/.
func ExampleFlags() {
	topo.Main(pipe(0), dashboard.Flags(flag.CommandLine))
}

func ExampleHandler() {
	var monitor topo.Monitor
	mux := http.NewServeMux()
	mux.Handle("/debug/topo/", dashboard.Handler(&monitor))

	// pipe stands for a generated constructor, such as NewWordcount.
	if err := pipe(10).Run(context.Background(), topo.Watch(&monitor)); err != nil {
		log.Fatal(err)
	}

	response := httptest.NewRecorder()
	mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/debug/topo/metrics", nil))
	for line := range strings.Lines(response.Body.String()) {
		if strings.HasPrefix(line, `topoc_task_tuples_in_total{component="sink"`) {
			fmt.Print(line)
		}
	}
	// Output:
	// topoc_task_tuples_in_total{component="sink",task="1",topology="pipe",worker="0"} 5
	// topoc_task_tuples_in_total{component="sink",task="2",topology="pipe",worker="0"} 5
}
