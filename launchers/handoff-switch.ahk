; Ctrl+Alt+H carries on the latest coding session in another tool. For AutoHotkey 2.
#Requires AutoHotkey v2.0

^!h:: Run(A_ComSpec " /k handoff switch --latest")
