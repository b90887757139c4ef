; Installs for one user, so it needs no administrator. windows.py gives the ${NAMES}.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
Name "Freerun"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Freerun"
BrandingText "Freerun ${VERSION}"

!include MUI2.nsh
!include LogicLib.nsh
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Freerun"
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\freerun-workbench.exe"
!insertmacro MUI_PAGE_LICENSE "${LICENCE}"
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A program that runs cannot be opened for writing.
!macro RefuseIfRunning PROGRAM
  ${If} ${FileExists} "$INSTDIR\${PROGRAM}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${PROGRAM}" a
    ${If} ${Errors}
      MessageBox MB_ICONEXCLAMATION "Freerun is running. Close it, and try again." /SD IDOK
      Abort
    ${EndIf}
    FileClose $0
  ${EndIf}
!macroend

; Only what an installer put there, in case the user has saved files beside it.
!macro RemoveProgram
  !insertmacro RefuseIfRunning freerun-workbench.exe
  !insertmacro RefuseIfRunning freerun.exe
  ${If} ${FileExists} "$INSTDIR\_internal\freerun_resources\*.*"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  Delete "$INSTDIR\freerun-workbench.exe"
  Delete "$INSTDIR\freerun.exe"
!macroend

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${BUNDLE}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"

  SetOutPath "$DOCUMENTS" ; where the shortcuts start
  CreateShortcut "$SMPROGRAMS\Freerun.lnk" "$INSTDIR\freerun-workbench.exe"
  ; PATH itself is left alone: NSIS cuts a long one short.
  CreateShortcut "$SMPROGRAMS\Freerun command line.lnk" "$SYSDIR\cmd.exe" \
    '/k set "PATH=$INSTDIR;%PATH%"' "$INSTDIR\freerun.exe"

  WriteRegStr HKCU "${ENTRY}" DisplayName "Freerun"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\freerun-workbench.exe"
  WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  RMDir /r "$LOCALAPPDATA\Freerun\Cache"
  RMDir "$LOCALAPPDATA\Freerun"
  Delete "$SMPROGRAMS\Freerun.lnk"
  Delete "$SMPROGRAMS\Freerun command line.lnk"
  DeleteRegKey HKCU "${ENTRY}"
SectionEnd
