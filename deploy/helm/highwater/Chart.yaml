apiVersion: v2
name: highwater
description: A git-side gate that keeps racing automation from taking image versions backwards
type: application
version: 0.2.0
appVersion: "0.2.0"
