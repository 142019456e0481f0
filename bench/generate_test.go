package bench

import (
	"fmt"
	"io"
	"strings"
)

// writePlan writes a plan in which every resource has a secret of its own, and one in changeEvery is updated.
func writePlan(w io.Writer, resources, changeEvery int) {
	const mirror = `{"master_password":true,"tags":{}}`
	values := func(i, days int) string {
		return fmt.Sprintf(`{"arn":"arn:aws:rds:eu-west-1:111111111111:cluster:db%07[1]d","id":"db%07[1]d","backup_retention_period":%[2]d,`+
			`"master_password":"secret-%07[1]d","deletion_protection":true,"kms_key_id":null,"port":5432,"parameters":[%[3]s],`+
			`"tags":{"Environment":"prod","ManagedBy":"terraform","Service":"svc%07[1]d","Team":"payments"}}`,
			i, days, strings.Repeat(`{"apply_method":"immediate","name":"log_statement","value":"ddl"},`, 12)+"{}")
	}
	section := func(rest func(i int) string) {
		for i := range resources {
			if i > 0 {
				fmt.Fprint(w, ",")
			}
			fmt.Fprintf(w, `{"address":"aws_rds_cluster.db[%[1]d]","mode":"managed","type":"aws_rds_cluster","name":"db","index":%[1]d,`+
				`"provider_name":"registry.terraform.io/hashicorp/aws",%s}`, i, rest(i))
		}
	}
	planned := func(i int) (action, after string) {
		if i%changeEvery == 0 {
			return "update", values(i, 14)
		}
		return "no-op", values(i, 7)
	}

	fmt.Fprint(w, `{"format_version":"1.2","planned_values":{"root_module":{"resources":[`)
	section(func(i int) string {
		_, after := planned(i)
		return `"values":` + after + `,"sensitive_values":` + mirror
	})
	fmt.Fprint(w, `]}},"resource_changes":[`)
	section(func(i int) string {
		action, after := planned(i)
		return fmt.Sprintf(`"change":{"actions":[%q],"before":%s,"after":%s,"after_unknown":{},"before_sensitive":%[4]s,"after_sensitive":%[4]s}`,
			action, values(i, 7), after, mirror)
	})
	fmt.Fprint(w, `],"prior_state":{"format_version":"1.0","values":{"root_module":{"resources":[`)
	section(func(i int) string { return `"values":` + values(i, 7) + `,"sensitive_values":` + mirror })
	fmt.Fprint(w, `]}}}}`)
}

// writeUpdate writes a plan that changes one attribute of one resource.
func writeUpdate(w io.Writer, before, after string) {
	fmt.Fprintf(w, `{"format_version":"1.2","resource_changes":[{"address":"terraform_data.a","mode":"managed","type":"terraform_data",`+
		`"change":{"actions":["update"],"before":{"input":%s},"after":{"input":%s},"before_sensitive":{},"after_sensitive":{}}}]}`, before, after)
}

func elements(from, to int) string {
	list := make([]string, 0, to-from)
	for i := from; i < to; i++ {
		list = append(list, fmt.Sprintf(`{"port":%d,"protocol":"tcp"}`, 1_000_000+i))
	}
	return strings.Join(list, ",")
}
