package clickhouse

import (
	"context"
	"time"
)

// BeginReplay records that a job starts now. When its last run did not reach
// [DB.EndReplay], it returns that run's start instead, and resumed is true.
func (db *DB) BeginReplay(ctx context.Context, job string, now time.Time) (began time.Time, resumed bool, err error) {
	var last []struct {
		Began    uint64 `ch:"began"`
		Finished bool   `ch:"finished"`
	}
	err = db.Select(ctx, &last, "SELECT began, finished FROM replays WHERE job = {job:String} ORDER BY began DESC, finished DESC LIMIT 1", Params{"job": job})
	if err != nil {
		return time.Time{}, false, err
	}
	if len(last) > 0 && !last[0].Finished {
		return time.Unix(0, int64(last[0].Began)), true, nil
	}
	return now, false, db.recordReplay(ctx, job, now, false)
}

// EndReplay records that the job's run is complete, so that the next starts afresh.
func (db *DB) EndReplay(ctx context.Context, job string, began time.Time) error {
	return db.recordReplay(ctx, job, began, true)
}

func (db *DB) recordReplay(ctx context.Context, job string, began time.Time, finished bool) error {
	params := Params{"job": job, "began": began.UnixNano(), "finished": finished}
	err := db.conn.Exec(db.inserting(ctx), "INSERT INTO replays SELECT {job:String}, {began:UInt64}, {finished:Bool}", params.named()...)
	return db.failed("record a replay", err)
}
