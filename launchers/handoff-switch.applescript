-- Carries on the latest coding session in another tool. Give it a hotkey in the Shortcuts app.
tell application "Terminal"
	activate
	do script "handoff switch --latest"
end tell
