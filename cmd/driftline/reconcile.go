package main

import "errors"

type reconcileCmd struct{}

func (*reconcileCmd) Run() error { return errors.New("reconcile is not built yet") }
